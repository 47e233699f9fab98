"""`python -m shapeinfer`"""

from shapeinfer.cli import run

run()
