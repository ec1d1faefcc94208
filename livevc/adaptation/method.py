"""Which adaptation method a model uses, with its options."""

from dataclasses import dataclass
from numbers import Integral

from livevc.constants import METHODS, TRANSFORM_SHAPES
from livevc.errors import LivevcError

__all__ = ["METHODS", "Method"]

DEFAULT_PRIOR_WEIGHTS = {"maplr": 10.0, "cmaplr": 10.0, "map-eigenvoice": 100.0}


@dataclass(frozen=True)
class Method:
    """Options left as None take the default that suits the method."""

    name: str = "maplr"
    sat: bool | None = None  # speaker adaptive training; on for the four linear transforms
    shape: str | None = None  # "block" (statics and deltas apart), "full" or "band"
    band: int | None = None  # diagonals on either side of a band transform's main one; 3
    min_occupancy: float | None = None  # frames for a node of the regression tree; None is no tree
    min_mixtures: int | None = None  # for such a node; enough for a row of MLLR, or 1 for CMLLR
    prior_weight: float | None = None  # tau, for the MAP methods

    def __post_init__(self) -> None:
        if self.name not in METHODS:
            raise LivevcError(
                f"There is no method {self.name!r}; choose from {', '.join(METHODS)}."
            )
        if self.shape not in (None, *TRANSFORM_SHAPES):
            raise LivevcError(
                f"There is no shape {self.shape!r}; choose from {', '.join(TRANSFORM_SHAPES)}."
            )
        linear = "maplr, mllr, cmaplr or cmllr"
        needs = [
            (self.sat, self.is_linear, "Speaker adaptive training", linear),
            (self.shape, self.is_linear, "A transform's shape", linear),
            (self.min_occupancy is not None, self.is_linear, "A regression tree", linear),
            (self.band is not None, self.shape == "band", "A band's width", "the shape band"),
            (
                self.min_mixtures,
                self.min_occupancy,
                "A least number of mixtures",
                "a least occupancy",
            ),
            (self.prior_weight is not None, self.has_prior, "A prior's weight", "a MAP method"),
        ]
        for asked, possible, option, partner in needs:
            if asked and not possible:
                raise LivevcError(
                    f"{option} makes no sense with these options; use it with {partner}."
                )
        for option in ("band", "min_occupancy", "min_mixtures", "prior_weight"):
            value = getattr(self, option)
            if value is not None and not 0 < value < 1e12:
                raise LivevcError(f"{option} cannot be {value}; use a number above 0.")
        for option in ("band", "min_mixtures"):
            if not isinstance(value := getattr(self, option), Integral | None):
                raise LivevcError(f"{option} cannot be {value}; use a whole number.")

    @property
    def is_linear(self) -> bool:
        return self.name.endswith("lr")

    @property
    def is_constrained(self) -> bool:
        """Whether it transforms the features, not the means."""
        return self.name in ("cmaplr", "cmllr")

    @property
    def has_prior(self) -> bool:
        return self.name in DEFAULT_PRIOR_WEIGHTS

    @property
    def uses_sat(self) -> bool:
        return self.is_linear and self.sat is not False

    @property
    def training(self) -> tuple[object, ...]:
        """What training depends on. It is the same for methods that differ only in their prior."""
        if self.is_linear:
            return self.is_constrained, self.uses_sat, self.shape, self.band
        return (self.name == "none",)

    @property
    def tau(self) -> float:
        return self.prior_weight or DEFAULT_PRIOR_WEIGHTS.get(self.name, 0.0)

    @property
    def label(self) -> str:
        return self.name + "+sat" * self.uses_sat
