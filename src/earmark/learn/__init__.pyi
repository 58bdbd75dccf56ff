from .nca import NCASelector as NCASelector
from .pnn import PNNClassifier as PNNClassifier
from .relieff import ReliefF as ReliefF
