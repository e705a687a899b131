"""The scoring forms: what leaves hold on the device, and how they become the estimator's answer with no float64.

A form is one module here, and one template in `forms/` for each language.
"""

from treeflash.compiler.ir import Model
from treeflash.compiler.lowering.forms import margin_sum, mean, median, single_tree, votes
from treeflash.compiler.lowering.forms.form import Form, Target

_FORMS = (single_tree, median, votes, margin_sum, mean)  # the first that is exact for a model is used


def lower_scoring(model: Model, target: Target) -> Form:
    return next(form for module in _FORMS if (form := module.lower(model, target)))
