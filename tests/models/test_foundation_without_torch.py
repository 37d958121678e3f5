import subprocess
import sys

import pytest

from fewmark import FewmarkError
from fewmark.models.foundation import check_available
from fewmark.settings.foundation import FoundationSettings


def test_importing_the_adapter_does_not_import_torch():
    code = "import sys; from fewmark.models.foundation import *; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_an_unknown_name_is_refused():
    with pytest.raises(FewmarkError, match=r"one of 'tabpfn'.*got 'tabnet'"):
        check_available("tabnet", FoundationSettings())
