from .checking import check as check
from .demonstration import demo as demo
from .examination import examine as examine
from .findings import Case as Case
from .findings import Examined as Examined
from .writing import write_case as write_case
