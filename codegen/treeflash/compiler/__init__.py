"""From an estimator to code. `driver.py` names the stages in order."""
