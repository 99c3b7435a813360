"""FasterPAM on many objects, with only the promising candidates measured against all of them.

Wherever a search ends, the shortlist gains the medoids' neighbors and the candidates that do best
on a sample of the objects, and the search goes on. So a swap is always priced exactly, and the
sample only says where to start and which swaps to try.
"""

import numpy as np

from formda.plugin import Array, Objects
from formda_kmedoids.fasterpam import BATCH_CELLS, LEAST_GAIN, faster_pam

# Up to so many objects, or so many for each medoid, a shortlist saves nothing.
MAX_WHOLE, MAX_WHOLE_PER_MEDOID = 3000, 150
SAMPLED, SAMPLED_PER_MEDOID = 500, 30
RANDOM_CANDIDATES = 200
# How many of each kind are listed for each medoid: after any start, and after the two best.
SOME, MANY = 8, 64


def needs_shortlist(n: int, k: int) -> bool:
    """Whether n objects are too many to try every swap."""
    return n > max(MAX_WHOLE, MAX_WHOLE_PER_MEDOID * k)


def search_shortlist(
    objects: Objects, candidates: Array, w: Array, k: int, n_init: int, rng: np.random.Generator
) -> tuple[Array, float]:
    """The best medoids of several starts, and their weighted total.

    Fresh starts share one sample and so end alike. As many again begin from a shaken best.
    """
    shortlist = _Shortlist(objects, candidates, w, k, rng)
    for _ in range(n_init):
        shortlist.search(shortlist.fresh_start(), SOME)
    for _ in range(n_init):
        shortlist.search(shortlist.shaken(shortlist.ranked[0]), SOME)
    runs = [shortlist.search(start, MANY) for start in shortlist.ranked[:2]]
    medoids, total = min(runs, key=lambda run: run[1])
    return shortlist.candidates[shortlist.listed[medoids]], total


class _Shortlist:
    """Medoids are places in `listed`, which holds places in `candidates`."""

    def __init__(
        self, objects: Objects, candidates: Array, w: Array, k: int, rng: np.random.Generator
    ) -> None:
        self.objects, self.w, self.k, self.rng = objects, w, k, rng
        sampled, self.sampled_w = _stand_ins(objects, w, k, rng)
        to_sampled = objects.among(candidates, sampled)
        # Copies of one row would crowd all others off the list.
        firsts = np.unique(np.vecdot(to_sampled, rng.random(len(sampled))), return_index=True)[1]
        distinct = np.union1d(firsts, np.arange(k))
        self.candidates = candidates[distinct]
        to_sampled /= to_sampled.max() or 1  # into the range of single precision, which is faster
        self.to_sampled = to_sampled.astype(np.float32)[distinct]
        self.listed, self._rows = np.zeros(0, np.intp), np.zeros((0, len(w)))
        self._optima: dict[frozenset[int], float] = {}
        self._exhausted: set[tuple[float, int]] = set()

    @property
    def d(self) -> Array:
        """From each listed candidate to every object."""
        return self._rows[: len(self.listed)]

    @property
    def ranked(self) -> list[Array]:
        """Where the searches have ended, the best first."""
        return [np.array(sorted(m)) for m in sorted(self._optima, key=self._optima.__getitem__)]

    def fresh_start(self) -> Array:
        """The best medoids for the sample among some random candidates.

        From wholly random ones, every search would end where the list is already dense.
        """
        some = self.rng.permutation(len(self.candidates))[: RANDOM_CANDIDATES + 2 * self.k]
        d = self.to_sampled[some].astype(float)
        return self._places(some[faster_pam(d, self.sampled_w, self.k, self.rng)[0]])

    def shaken(self, medoids: Array) -> Array:
        """With half of them, and at least two, replaced by random candidates."""
        kept = self.listed[self.rng.permutation(medoids)[max(2, self.k // 2) :]]
        others = np.setdiff1d(np.arange(len(self.candidates)), kept)
        drawn = self.rng.choice(others, self.k - len(kept), replace=False)
        return self._places(np.append(kept, drawn))

    def search(self, start: Array, size: int) -> tuple[Array, float]:
        """Swap, and lengthen the list, until the newcomers bring no gain."""
        medoids, total = faster_pam(
            self.d, self.w, self.k, self.rng, start, self._optima if size == SOME else ()
        )
        while (total, size) not in self._exhausted:
            self._exhausted.add((total, size))
            scores = np.vstack([self.d[medoids][:, self.candidates], self._rough_totals(medoids)])
            best = scores.argpartition(min(size, len(self.candidates) - 1))[:, :size]
            few = np.append(medoids, self._add(best))
            swapped, less = faster_pam(self.d[few], self.w, self.k, self.rng, np.arange(self.k))
            if less < total * (1 - LEAST_GAIN):
                medoids, total = faster_pam(self.d, self.w, self.k, self.rng, few[swapped])
        self._optima[frozenset(medoids.tolist())] = total
        return medoids, total

    def _rough_totals(self, medoids: Array) -> Array:
        """The total on the sample after each swap, (medoids, candidates)."""
        d, w = self.to_sampled, self.sampled_w[:, None].astype(np.float32)
        to_medoids = d[self.listed[medoids]]
        first, second = np.sort([*to_medoids, np.full(len(w), np.inf, np.float32)], axis=0)[:2]
        members = w * (to_medoids.argmin(axis=0)[:, None] == np.arange(self.k))
        others, parts = w - members, np.array_split(d, 1 + d.size // BATCH_CELLS)
        totals = [np.minimum(p, first) @ others + np.minimum(p, second) @ members for p in parts]
        return np.vstack(totals).T

    def _places(self, wanted: Array) -> Array:
        """Where some candidates are listed, once they all are."""
        self._add(wanted)
        return np.flatnonzero(np.isin(self.listed, wanted))

    def _add(self, wanted: Array) -> Array:
        """List those that are new, and give their places."""
        new, old = np.setdiff1d(wanted, self.listed), self.d
        places = len(old) + np.arange(len(new))
        if len(old) + len(new) > len(self._rows):  # with room to spare, so that it seldom moves
            self._rows = np.empty((3 * (len(old) + len(new)), len(self.w)))
            self._rows[: len(old)] = old
        self._rows[places] = self.objects.among(self.candidates[new], slice(None))
        self.listed = np.append(self.listed, new)
        return places


def _stand_ins(objects: Objects, w: Array, k: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """A sample of the objects, with weights that make it stand for all.

    A plain sample would miss a small, remote cluster. So the objects are first divided around
    well-spread seeds, and those in a small part or far from their seed get a greater chance.
    """
    n, size = len(w), max(SAMPLED, SAMPLED_PER_MEDOID * k)
    to_seed, part, pull = np.full(n, np.inf), np.zeros(n, np.intp), w
    for seed in range(2 * k):
        d = objects.among(rng.choice(n, 1, p=pull / pull.sum()), slice(None))[0]
        part[d < to_seed], to_seed = seed, np.minimum(to_seed, d)
        if not (pull := w * to_seed).any():
            break
    chances = sum(c / (c.sum() or 1) for c in (w, pull, w / np.bincount(part, w)[part]))
    order = np.lexsort((to_seed, part))  # even steps along it give each part its due
    due = size * np.asarray(chances)[order] / np.sum(chances)
    draws = np.diff(np.floor(rng.random() + np.append(0, due.cumsum())))
    return order[draws > 0], (w[order] * draws / due)[draws > 0] / w.sum()
