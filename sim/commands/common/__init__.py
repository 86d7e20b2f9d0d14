"""What the commands share: statistics, the recommender, and parts of pages and charts."""
