"""The life of an agent's runtime, apart from any one turn."""

from statemachine import State, StateMachine


class Lifecycle(StateMachine):
    not_initialized = State(initial=True)
    missing_model = State()
    missing_runtime = State()
    downloading = State()
    starting = State()
    ready = State()
    running = State()
    stopping = State()
    error = State()

    find_no_weights = not_initialized.to(missing_model)
    find_no_runtime = not_initialized.to(missing_runtime)
    download = missing_model.to(downloading)
    start = not_initialized.to(starting) | downloading.to(starting)
    pass_health_check = starting.to(ready)
    begin_turns = ready.to(running)
    end_turns = running.to(ready)
    stop = ready.to(stopping) | running.to(stopping)
    finish_stopping = stopping.to(not_initialized)
    fail = downloading.to(error) | starting.to(error) | stopping.to(error)
    reset = (
        error.to(not_initialized) | missing_model.to(not_initialized) | missing_runtime.to(not_initialized)
    )
