from . import camera as camera
from . import case as case
from . import entropy as entropy
from . import learn as learn
from . import microphone as microphone
from . import origin as origin
from . import photo as photo
from . import voice as voice
from .errors import EarmarkError as EarmarkError
from .errors import InputError as InputError
from .errors import ParameterError as ParameterError
from .io.audio import AudioOptions as AudioOptions
from .io.audio import RawFormat as RawFormat
from .io.audio import Recording as Recording
from .io.audio import load_audio as load_audio
from .io.audio import open_audio as open_audio
from .io.exhibit import Exhibit as Exhibit
from .io.outputs import overwriting as overwriting
from .parallel import Workers as Workers
from .questions.inspection import inspect as inspect
from .questions.series import EntropySettings as EntropySettings
from .questions.series import measure_entropy as measure_entropy

__version__: str
