"""An interval for one difference that holds however often it is looked at.

A 95% interval that is checked after every batch of votes misses sooner or later. A confidence sequence
(Robbins, 1970) is wider by just enough that all the looks together miss 5% of the time. This one puts a
normal-mixture boundary on the clustered statistic.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from arena.base.arrays import Bools, Floats, Ints
from arena.ratings.bradley_terry import PRIOR_PRECISION, Design
from arena.ratings.intervals import Spread, Uncertainty

# Between equals, five prompts all fall the same way one time in 16, however many votes each has.
MIN_PROMPTS = 6

_MAX_VOTES = 100_000
_MAX_VOTES_PER_PROMPT = 25  # By then the team's view of two outputs is known.


@dataclass(frozen=True)
class Lead:
    """strength[first] − strength[second], in a fit of these votes."""

    design: Design
    score: Floats
    prompt: Ints
    parameters: Floats
    uncertainty: Uncertainty
    first: int
    second: int

    @property
    def estimate(self) -> float:
        return float(self.parameters[self.first] - self.parameters[self.second])

    @property
    def rests_on_few_prompts(self) -> bool:
        return not _are_enough(self._spread.prompts).item()

    def interval(self) -> tuple[float, float]:
        """The ends are read off the likelihood, not set at equal distances from the estimate.

        The two agree on a close contest. After a rout the standard error is huge, but only because the
        lead could be larger still; the likelihood shows that it cannot be small.
        """
        if self.rests_on_few_prompts:
            reach = self._spread.without_votes().sequential_margin().item()
            return self.estimate - reach, self.estimate + reach
        rise = self._allowed_rise
        limit = self._deviance(0) + rise
        reach = 2 * math.sqrt(rise / PRIOR_PRECISION)  # The prior alone has risen further by then.
        below, above = (
            brentq(lambda shift: self._deviance(shift) - limit, 0, end, xtol=1e-5) for end in (-reach, reach)
        )
        return self.estimate + below, self.estimate + above

    def is_surely_positive(self) -> bool:
        """Whether `interval` lies above zero, at a fraction of its cost."""
        if self.estimate <= 0 or self.rests_on_few_prompts:
            return False
        return self._deviance(-self.estimate) > self._deviance(0) + self._allowed_rise

    def votes_to_clear(self, threshold: float, prompts: float) -> int | None:
        """Roughly how many more votes on the pair would put `threshold` outside the interval.

        Supposes that the estimate stays, and that the votes are spread over `prompts` prompts, which may be
        infinite. None if no reasonable number would.
        """
        votes = np.geomspace(5, min(_MAX_VOTES, _MAX_VOTES_PER_PROMPT * max(prompts, 1)), 80)
        chance = expit((self.estimate + threshold) / 2)  # Midway, since the interval follows the likelihood.
        spread = self._spread_after(votes, prompts, chance * (1 - chance))
        settled = _are_enough(spread.prompts) & (
            spread.sequential_margin(self._of_style * self._style_left_after(votes)) < abs(self.estimate - threshold)
        )
        return int(float(f"{math.ceil(votes[settled][0]):.2g}")) if settled.any() else None

    def _spread_after(self, votes: Floats, prompts: float, information: float) -> Spread:
        """The voters' noise shrinks with votes; what differs between prompts shrinks only with prompts."""
        now, model = self._spread, self._model_variance
        noise = min(now.variance.item(), model)
        of_priors = self._variance_from_style
        model_after = 1 / (1 / (model - of_priors) + votes * information) + of_priors * self._style_left_after(votes)
        prompts_after = np.maximum(now.prompts, np.minimum(now.prompts + votes, prompts))
        variance = noise * model_after / model + (now.variance - noise) * now.prompts / prompts_after
        return Spread(variance, variance, np.broadcast_to(now.prior, votes.shape), prompts_after)

    def _style_left_after(self, votes: Floats) -> Floats:
        """The share of the doubt about the style effects. Votes shrink it only as far as they have so far."""
        from_prior = min(self._of_style / max(self._variance_from_style, 1e-12), 1)
        return 1 / (1 + (1 - from_prior) * votes / len(self.score))

    def _deviance(self, shift: float) -> float:
        """With the lead moved by `shift`, and all else following it."""
        parameters = self.parameters + shift * self._direction
        log_odds = self.design.log_odds(parameters)
        misfit = self.design.weighed(np.logaddexp(0, log_odds) - self.score * log_odds).sum()
        return float(2 * misfit + parameters @ self.design.prior_precision @ parameters)

    @property
    def _allowed_rise(self) -> float:
        return float(self._spread.sequential_margin(self._of_style).item() ** 2 / self._model_variance)

    @property
    def _of_style(self) -> float:
        return float(self.uncertainty.of_priors_between(np.array([self.first]), np.array([self.second])).item())

    @cached_property
    def _spread(self) -> Spread:
        """Two variants that are each seen on many prompts may yet be linked through only a few."""
        spread = self.uncertainty.between(np.array([self.first]), np.array([self.second]))
        chance = self.design.win_chance(self.parameters)
        information = self.design.weighed(chance * (1 - chance))
        shares = np.bincount(self.prompt, information * self.design.log_odds(self._direction) ** 2)
        return replace(spread, prompts=np.minimum(spread.prompts, shares.sum() ** 2 / (shares @ shares)))

    @cached_property
    def _direction(self) -> Floats:
        """How all the parameters move with the lead."""
        return self._covariances / self._model_variance

    @property
    def _covariances(self) -> Floats:
        """Of the lead with each parameter, were the votes independent."""
        covariances: Floats = self.uncertainty.model[self.first] - self.uncertainty.model[self.second]
        return covariances

    @property
    def _model_variance(self) -> float:
        return float(self._covariances[self.first] - self._covariances[self.second])

    @property
    def _variance_from_style(self) -> float:
        """The part of the model's variance that would vanish if the style effects were known."""
        effects = slice(self.design.variants, None)
        shared = self._covariances[effects]
        return float(shared @ np.linalg.solve(self.uncertainty.model[effects, effects], shared))


def _are_enough(prompts: Floats) -> Bools:
    return prompts.round() >= MIN_PROMPTS
