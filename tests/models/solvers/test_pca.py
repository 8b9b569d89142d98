import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from dysgrade.models.solvers.pca import whitener

COUNT = 12
# Wide and tall from the rows, then wide and tall from the parts' scatter matrices.
SHAPES = [(60, 300), (200, 40), (250, 300), (900, 260)]


def features(rows, columns):
    """Parts of unequal size and mean, columns of unequal scale, and one constant column."""
    rng = np.random.default_rng(rows)
    part = rng.choice(5, rows, p=[0.1, 0.15, 0.2, 0.25, 0.3])
    x = rng.normal(size=(rows, columns)) + rng.normal(size=(5, columns))[part]
    x = x * rng.lognormal(0, 2, columns) + rng.normal(0, 100, columns)
    x[:, 3] = 0.1
    return x, part


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("left_out", [(4,), (0, 2)])
def test_it_equals_scikit_learns_up_to_sign(shape, left_out):
    x, part = features(*shape)
    train = ~np.isin(part, left_out)
    z = StandardScaler().fit(x[train]).transform(x)
    expected = PCA(COUNT, whiten=True, svd_solver="full").fit(z[train]).transform(z)
    found = whitener(x, part, COUNT)(left_out)
    np.testing.assert_allclose(found * np.sign(found[0] * expected[0]), expected, atol=1e-7)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_left_out_part_changes_no_bit_of_the_others(shape):
    x, part = features(*shape)
    before = whitener(x, part, COUNT)((1,))
    x[part == 1] *= 1e9
    np.testing.assert_array_equal(whitener(x, part, COUNT)((1,))[part != 1], before[part != 1])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("distinct", [1, 4])
def test_repeated_rows_give_only_the_components_that_exist(shape, distinct):
    x, part = features(*shape)
    found = whitener(x[np.arange(len(x)) % distinct], part, COUNT)((0,))
    assert found.shape == (len(x), distinct - 1)
    np.testing.assert_allclose(found[part != 0].std(axis=0, ddof=1), 1)
