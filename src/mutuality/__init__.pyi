from . import datasets as datasets
from . import estimators as estimators
from .analyses.divergence import divergence as divergence
from .analyses.entropy import entropy as entropy
from .analyses.independence import independence_test as independence_test
from .analyses.information import mutual_info as mutual_info
from .analyses.information import total_correlation as total_correlation
from .analyses.lags import lagged_mutual_info as lagged_mutual_info
from .analyses.matrix import pairwise as pairwise
from .analyses.matrix import rank_features as rank_features
from .analyses.selection import select_features as select_features
from .analyses.transfer import active_information_storage as active_information_storage
from .analyses.transfer import pairwise_transfer_entropy as pairwise_transfer_entropy
from .analyses.transfer import transfer_entropy as transfer_entropy
from .compiling import warmup as warmup
from .results.estimates import Divergence as Divergence
from .results.estimates import Estimate as Estimate
from .results.estimates import IndependenceTest as IndependenceTest
from .results.estimates import MutualInfo as MutualInfo
from .results.series import LagScan as LagScan
from .results.series import Storage as Storage
from .results.series import TransferEntropy as TransferEntropy
from .results.tables import Estimates as Estimates
from .results.tables import Matrix as Matrix
from .results.tables import Ranking as Ranking
from .results.tables import Selection as Selection

__version__: str
