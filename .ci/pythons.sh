# Sourced. Puts each of pyenv's interpreters on PATH as pythonX.Y, ahead of shims that refuse to run them.
add_pyenv_interpreters() {
    local links=$1 root python
    root=${PYENV_ROOT:-$HOME/.pyenv}
    mkdir -p "$links"
    for python in "$root"/versions/[23].*/bin/python[23].*; do
        if [[ ${python##*/} =~ ^python[23]\.[0-9]+$ ]]; then
            ln -sf "$python" "$links/"
        fi
    done
    PATH=$links:$PATH
}
