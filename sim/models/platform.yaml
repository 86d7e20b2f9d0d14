# What holds for all Claude models.
source: Pricing; Fast mode; Vision; API overview; Task budgets; Compaction; Rate limits (platform.claude.com/docs)
checked: 2027-01-02
price_factors: {batch: 0.5, us_only: 1.1, regional: 1.1}
# The usual multiples of the input price; used only where a user's Claude profile gives no cache price.
cache_price_factors: {cache_read: 0.1, cache_write_5m: 1.25, cache_write_1h: 2}
fast_output_speedup: 2.5
web_search_usd: 0.01
image_patch_px: 28
image_max_px: 8000
image_max_bytes: 10000000
many_images: {above: 20, max_px: 2000}
least_thinking_budget: 1024
least_task_budget: 20000
least_server_compaction: 50000
