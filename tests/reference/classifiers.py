"""Prints generated sets with what scikit-learn and SciPy make of them.

Regenerate the committed file, with scikit-learn installed:

    python3 tests/reference/classifiers.py > tests/reference/classifiers.json
"""

# SciPy and scikit-learn ship no types, and only regenerating the file needs them.
# mypy: disable-error-code="import-untyped, import-not-found"

import json

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh, logm, lstsq, subspace_angles
from scipy.optimize import minimize
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

Rows = NDArray[np.float64]
PEOPLE, EACH, LENGTH = 4, 3, 16


def lifted(rows: Rows) -> Rows:
    """The rows with a constant as one more coordinate."""
    return np.hstack([rows, np.full((len(rows), 1), 0.5)])


def basis(rows: Rows) -> Rows:
    """The axes through the origin that hold 95% of the energy."""
    _, values, axes = np.linalg.svd(rows, full_matrices=False)
    shares = np.cumsum(values**2) / np.sum(values**2)
    return np.asarray(axes[: np.searchsorted(shares, 0.95) + 1])


def represented(people: list[Rows], probe: Rows, sparse: bool) -> Rows:
    """SRC's or CRC's scores, averaged over the probe's rows."""
    atoms = lifted(np.vstack(people))
    # Lasso divides the squared error by the number of equations.
    lasso = Lasso(0.02 / (LENGTH + 1), fit_intercept=False, tol=1e-12, max_iter=99999)
    model = lasso if sparse else Ridge(0.01, fit_intercept=False)
    scores = []
    for row in lifted(probe):
        code = model.fit(atoms.T, row).coef_.reshape(PEOPLE, EACH)
        built = np.einsum("pe,pel->pl", code, atoms.reshape(PEOPLE, EACH, -1))
        residual = np.linalg.norm(row - built, axis=1)
        length = np.linalg.norm(code, axis=1)
        scores.append(-residual if sparse else length / (residual + length))
    return np.asarray(np.mean(scores, axis=0))


def ahisd(a: Rows, b: Rows) -> float:
    """By least squares."""
    axes = np.vstack([basis(a - a.mean(0)), basis(b - b.mean(0))]).T
    gap = a.mean(0) - b.mean(0)
    return -float(np.linalg.norm(gap - axes @ lstsq(axes, gap)[0]))


def chisd(a: Rows, b: Rows) -> float:
    """By a general constrained solver."""
    found = minimize(
        lambda w: np.sum((w[:EACH] @ a - w[EACH:] @ b) ** 2),
        np.full(2 * EACH, 1 / EACH),
        method="SLSQP",
        bounds=[(0, 1)] * (2 * EACH),
        constraints={"type": "eq", "fun": lambda w: w.reshape(2, EACH).sum(1) - 1},
        tol=1e-14,
    )
    return -float(np.sqrt(found.fun))


def sanp(a: Rows, b: Rows) -> float:
    """Over all the unknowns at once, each coefficient split by its sign."""
    u, v = basis(a - a.mean(0)), basis(b - b.mean(0))
    penalty = np.repeat([0.1 * np.abs(0.02 * x @ x.mean(0)).max() for x in (a, b)], 6)

    def smooth(x: Rows) -> float:
        p = a.mean(0) + x[12 : 12 + len(u)] @ u
        q = b.mean(0) + x[12 + len(u) :] @ v
        misfits = [p - (x[:3] - x[3:6]) @ a, q - (x[6:9] - x[9:12]) @ b]
        return float(np.sum((p - q) ** 2) + 0.01 * np.sum(np.square(misfits)))

    free = len(u) + len(v)
    found = minimize(
        lambda x: 100 * (smooth(x) + penalty @ x[:12]),
        np.zeros(12 + free),
        method="SLSQP",
        bounds=[(0, 99)] * 12 + [(-99, 99)] * free,
        tol=1e-13,
    )
    return -float(np.sqrt(smooth(found.x)))


def mmd(a: Rows, b: Rows) -> float:
    """Three rows are one local model."""
    exemplars = cosine_similarity([a.mean(0)], [b.mean(0)])[0, 0]
    variation = np.cos(subspace_angles(basis(a).T, basis(b).T)).mean()
    return float(exemplars + variation) / 2


def cdl(people: list[Rows], probe: Rows) -> Rows:
    """With whole matrix logarithms."""
    moments = [lifted(rows).T @ lifted(rows) for rows in [*people, probe]]
    floored = [np.eye(LENGTH + 1) + m / (1e-3 * np.trace(m)) for m in moments]
    logs = normalize([logm(m).ravel() for m in floored])
    model = KernelRidge(alpha=0.1).fit(logs[:-1], np.eye(PEOPLE))
    return np.asarray(model.predict(logs[-1:])[0])


def mda(people: list[Rows], probe: Rows) -> Rows:
    """As a generalised eigenproblem. Everyone is one model, and everyone's rival."""
    within = np.sum([np.cov(rows.T, bias=True) for rows in people], axis=0)
    within += np.eye(LENGTH) * np.trace(within) / np.linalg.matrix_rank(within)
    pairs = [(a, b) for a in people for b in people if a is not b]
    gaps = np.array([x - y for a, b in pairs for x in a for y in b])
    axes = eigh(gaps.T @ gaps, within)[1]
    models = normalize([rows.mean(0) @ axes[:, 1 - PEOPLE :] for rows in people])
    return np.asarray(models @ normalize([probe.mean(0) @ axes])[0, 1 - PEOPLE :])


def main() -> None:
    """The probe is of the first person."""
    rng = np.random.default_rng(1)
    own = rng.normal(3, 1, (PEOPLE, 1, LENGTH))[[*range(PEOPLE), 0]]
    rows = (own + rng.normal(0, 1, (PEOPLE + 1, EACH, LENGTH))).round(2)
    gallery = rows[:-1].reshape(-1, LENGTH)
    *people, probe = [normalize(each - gallery.mean(0)) for each in rows]
    found = {
        "gallery": gallery,
        "probe": rows[-1],
        "pca": PCA(4).fit(gallery).transform(rows[-1]),
        "nn": [cosine_similarity(probe, each).max(1).mean() for each in people],
        "crc": represented(people, probe, sparse=False),
        "src": represented(people, probe, sparse=True),
        "cdl": cdl(people, probe),
        "mda": mda(people, probe),
    }
    for method in (ahisd, chisd, sanp, mmd):
        found[method.__name__] = [method(each, probe) for each in people]
    print(json.dumps({k: np.asarray(v).round(6).tolist() for k, v in found.items()}))


if __name__ == "__main__":
    main()
