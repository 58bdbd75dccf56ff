from . import camera as camera
from . import case as case
from . import entropy as entropy
from . import learn as learn
from . import microphone as microphone
from . import voice as voice
from .entropy_files import EntropySettings as EntropySettings
from .entropy_files import measure_entropy as measure_entropy
from .errors import EarmarkError as EarmarkError
from .errors import InputError as InputError
from .errors import ParameterError as ParameterError
from .io.audio import AudioOptions as AudioOptions
from .io.audio import RawFormat as RawFormat
from .io.audio import Recording as Recording
from .io.audio import load_audio as load_audio
from .io.audio import open_audio as open_audio
from .io.exhibit import Exhibit as Exhibit
from .io.inspection import inspect as inspect
from .io.outputs import overwriting as overwriting
from .parallel import Workers as Workers

__version__: str
