"""scikit-learn estimators. Time is the first axis, and none of them keeps state between calls."""

from .base import ClippingWarning
from .classifier import QRCClassifier
from .loading import load_model
from .regressor import QRCRegressor
from .transformer import ReservoirFeatures

__all__ = ["ClippingWarning", "QRCClassifier", "QRCRegressor", "ReservoirFeatures", "load_model"]
