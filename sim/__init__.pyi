from .api import clients as clients
from .api import init as init
from .api import load as load
from .api import read_logs as read_logs
from .base.errors import InputError as InputError
from .commands.fit.api import fit as fit
from .commands.optimize.api import optimize as optimize
from .commands.plan.api import plan as plan
from .commands.replay.api import replay as replay
from .commands.replay.api import validate as validate
from .commands.run.api import run as run
from .commands.sensitivity.api import sensitivity as sensitivity
from .commands.sweep.api import sweep as sweep
from .engine.drivers.custom import Block as Block
from .engine.drivers.custom import Drop as Drop
from .engine.drivers.custom import History as History
from .engine.drivers.custom import Shrink as Shrink
from .engine.drivers.custom import Summarise as Summarise
from .engine.drivers.stepwise import Request as Request
from .engine.drivers.stepwise import ToolCall as ToolCall
from .results.result import Result as Result
from .scenario.loading import load_scenario as load_scenario
from .scenario.schema import Scenario as Scenario
from .scenario.strategy import Strategy as Strategy
from .scenario.workload import Workload as Workload
from .sessions import Sessions as Sessions

__version__: str
