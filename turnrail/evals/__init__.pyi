from .adding import add_case as add_case
from .cases import Case as Case
from .cases import Expect as Expect
from .comparison import compare as compare
from .dataset import load_cases as load_cases
from .results import find_run as find_run
from .running import check_case as check_case
from .running import run_evals as run_evals
