# Sourced. Puts pyenv's interpreters on PATH, ahead of shims that refuse to run them. `python3` stays what it was.
default_python=$(python3 -c 'import sys; print(sys.executable)')
for folder in "${PYENV_ROOT:-$HOME/.pyenv}"/versions/[23].*/bin; do
    PATH=$folder:$PATH
done
PATH=${default_python%/*}:$PATH
