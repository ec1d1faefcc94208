"""Many-to-one conversion on plain arrays: a GMM for many speakers, and its adaptation to one."""

from livevc.adaptation.method import METHODS, Method
from livevc.adaptation.model import AdaptableGmm, Adapted
from livevc.adaptation.training import fit_adaptable, fit_joint_gmm

__all__ = ["METHODS", "AdaptableGmm", "Adapted", "Method", "fit_adaptable", "fit_joint_gmm"]
