"""Numba's compiler, rearranged so that it does each piece of work once.

Numba makes machine code of every function, and then again inside each of its callers. Here a
function is first only a body: typed, and lowered to LLVM's IR. Machine code is made for an entry,
by which Python calls a kernel, together with all the bodies that it reaches.
"""

import copy
import operator
from typing import Any

from numba.core import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder, Flags
from numba.core.compiler_machinery import FunctionPass, LoweringPass, register_pass
from numba.core.environment import Environment
from numba.core.ir_utils import get_definition, guard, remove_dels
from numba.core.typed_passes import AnnotateTypes
from numba.core.untyped_passes import IRProcessing
from numba.cpython.builtins import do_minmax
from numba.extending import intrinsic

_VIEWS = {"getitem", "static_getitem", "getiter", "iternext", "exhaust_iter"}


class Body(CompilerBase):
    """Compiles a function for kernels to call."""

    is_inlined = False

    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_DirectExtremes, IRProcessing)
        passes.add_pass_after(_BeforeLowering, AnnotateTypes)
        passes.finalize()
        return [passes]

    def compile_extra(self, function: Any) -> Any:
        def refuse(*_: Any) -> None:
            raise TypeError(f"only kernels can call {function.__name__}")

        state = self.state
        state.flags = _Flags(state.flags)
        state.library = _BodyLibrary(state.targetctx.codegen(), function.__qualname__)
        body = super().compile_extra(function)
        state.targetctx.insert_user_function(refuse, body.fndesc, [body.library])
        return body._replace(entry_point=refuse, type_annotation=None)


class InlinedBody(Body):
    is_inlined = True


class Entry(CompilerBase):
    """Compiles the way from Python into one of a kernel's bodies, and makes the machine code."""

    def __init__(self, bodies: Any, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.bodies = bodies

    def compile_extra(self, function: Any) -> Any:
        context, kinds = self.state.targetctx, tuple(self.state.args)
        self.bodies.compile(kinds)
        body = self.bodies.overloads[kinds]
        if not _holds_memory(context, body.signature.return_type):
            context = _without_counting(context)
        library = _EntryLibrary(context.codegen(), function.__qualname__)
        library.enable_object_caching()
        library.add_linking_library(body.library)
        # Other entries cache the body's environment as it is, without this one's constants.
        description = copy.copy(body.fndesc)
        description.env_name += "_entry"
        environment = Environment.from_fndesc(description)
        context.create_cpython_wrapper(
            library, description, environment, body.call_helper, self.state.flags.release_gil
        )
        return body._replace(
            entry_point=context.get_executable(library, description, environment),
            fndesc=description,
            environment=environment,
            library=library,
            metadata={},
        )


class _Flags(Flags):
    """Numba looks its flags up for every operator that it types, and compares them slowly."""

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, _Flags) and self._values == other._values

    def __hash__(self) -> int:
        return 0


def _extreme(comparison: Any) -> Any:
    def of_two(typing: Any, first: Any, second: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return do_minmax(context, builder, signature.args, values, comparison)

        return typing.unify_types(first, second)(first, second), lower

    return intrinsic(of_two)


_EXTREMES = {min: _extreme(operator.lt), max: _extreme(operator.gt)}


@register_pass(mutates_CFG=False, analysis_only=False)
class _DirectExtremes(FunctionPass):
    """Numba would compile `min` and `max` of two numbers as a function for each pair of types."""

    _name = "mutuality_direct_extremes"

    def __init__(self) -> None:  # abstract in Numba
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for call in block.find_exprs("call"):
                called = guard(get_definition, state.func_ir, call.func)
                if len(call.args) == 2 and getattr(called, "value", None) in (min, max):
                    called.value = _EXTREMES[called.value]
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _BeforeLowering(LoweringPass):
    _name = "mutuality_before_lowering"

    def __init__(self) -> None:  # abstract in Numba
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        # Only now, since Numba compiles `np.empty` and the like again for each set of flags.
        state.flags.no_compile, state.flags.forceinline = True, state.pipeline.is_inlined
        if _only_borrows(state):
            state.targetctx = _without_counting(state.targetctx)
            remove_dels(state.func_ir.blocks)
        return True


def _only_borrows(state: Any) -> bool:
    """Whether a function neither makes nor returns an array, so that its caller keeps all alive."""
    kinds = [state.return_type]
    for step, signature in state.calltypes.items():
        if isinstance(step, ir.Expr) and signature:
            # An index that is itself an array makes a copy.
            kinds += signature.args[1:] if step.op in _VIEWS else [signature.return_type]
    return not any(_holds_memory(state.targetctx, kind) for kind in kinds)


def _holds_memory(context: Any, kind: Any) -> bool:
    return bool(context.data_model_manager[kind].contains_nrt_meminfo())


def _without_counting(context: Any) -> Any:
    """Counting references to arrays is most of the IR of a function that is passed many."""
    context = context.subtarget(enable_nrt=False)
    vars(context).pop("nrt", None)  # a cached property, which was copied
    return context


class _BodyLibrary(JITCodeLibrary):
    """Is only simplified, and left to be vectorised inside its entries."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _EntryLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Bodies become private, so that LLVM may drop the arguments that they do not use."""
        for function in self._final_module.functions:
            if not function.is_declaration and function.name.startswith("_ZN9mutuality"):
                function.linkage = "internal"
        super()._optimize_final_module()
