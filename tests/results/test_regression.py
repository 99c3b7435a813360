import numpy as np
import pytest
from sklearn import metrics

import formda


def test_errors_on_new_rows(homes):
    fit, new = formda.cart("price ~ .", homes[::2], task="regression"), homes[1::2]
    y, predicted = new["price"], fit.predict(new)
    expected = [
        metrics.root_mean_squared_error(y, predicted),
        metrics.mean_absolute_error(y, predicted),
        metrics.r2_score(y, predicted),
    ]
    np.testing.assert_allclose(fit.assess(new), expected)


@pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
def test_a_constant_response_has_no_r2(homes):
    assert np.isnan(
        formda.cart("price ~ lot", homes.assign(price=0.1), task="regression").assess()["r2"]
    )


def test_validation_without_a_left_side_says_so(iris):
    fit = formda.kmeans("~ . - species", iris, k=3)
    assert not hasattr(fit, "groups")
    with pytest.raises(formda.FormdaError, match="left side"):
        fit.cross_validate()


def test_a_fit_without_its_rows_knows_them_again(homes):
    fit = formda.cart("price ~ lot", homes[::2], task="regression", cp=0.01).without_data()
    assert fit.assess(homes[::2]).name == "Training rows"
    assert fit.assess(homes[1::2]).name == "Hold-out"
