// The flags of each command. The C preprocessor adds those of Options.def.

include "llvm/Option/OptParser.td"

def ForCompile : OptionVisibility;
def ForRun : OptionVisibility;
def ForCc : OptionVisibility;
def ForTargets : OptionVisibility;

def IsSwitch : OptionFlag;

class DashesFor<string name> {
  list<string> all = !if(!eq(!size(name), 1), ["-", "--"], ["--", "-"]);
}

// `--name value` or `--name=value`.
multiclass Valued<string name, string value, string help,
                  list<OptionVisibility> commands> {
  let Visibility = commands in {
    def "" : Separate<DashesFor<name>.all, name>, MetaVarName<value>, HelpText<help>;
    def _eq : Joined<DashesFor<name>.all, name # "=">;
  }
}

// `--name`, `--name=true` or `--name=false`.
multiclass Switch<string name, string help, list<OptionVisibility> commands> {
  let Visibility = commands, Flags = [IsSwitch] in {
    def "" : Flag<DashesFor<name>.all, name>, HelpText<help>;
    def _eq : Joined<DashesFor<name>.all, name # "=">;
  }
}

let Visibility = [ForCompile, ForRun, ForCc, ForTargets] in {
  def help : Flag<["--"], "help">;
  def : Flag<["-"], "h">, Alias<help>;
}

defm kernel : Valued<"kernel", "NAME", "The function to take, if there are several",
                     [ForCompile, ForRun]>;
defm blocks : Valued<"blocks", "N",
                     "The blocks of the launch, or 'all' cores; by default 1",
                     [ForCompile, ForRun]>;
defm o : Valued<"o", "OUT", "Where to write", [ForCompile, ForCc]>;

defm emit : Valued<"emit", "FORM",
                   "mlir; ascendc or project for Ascend; llvm, asm or obj for cpu and sme",
                   [ForCompile]>;
defm no_alias : Switch<"no-alias", "Assume that no two array parameters overlap",
                       [ForCompile]>;

defm out : Valued<"out", "DIR", "Where to save the arrays; by default 'out'", [ForRun]>;
defm report : Valued<"report", "FILE",
                     "Write the memory use and the modelled time, as JSON or .html",
                     [ForRun]>;
defm trace : Valued<"trace", "FILE", "Write the modelled timeline, for Perfetto", [ForRun]>;

let Visibility = [ForCc] in {
  def I : JoinedOrSeparate<["-"], "I">, MetaVarName<"DIR">,
          HelpText<"Search this folder for headers">;
  def D : JoinedOrSeparate<["-"], "D">, MetaVarName<"NAME=VALUE">,
          HelpText<"Define a macro">;
}
defm g : Switch<"g", "Build for a debugger", [ForCc]>;
defm strict_sync : Switch<"strict-sync",
                          "Assume none of the vendor compiler's own barriers", [ForCc]>;
defm shared : Switch<"shared", "Build a shared library, whose faults are ACL errors",
                     [ForCc]>;

def options : OptionGroup<"options">, HelpText<"OPTIONS OF THE COMPILER, AND THEIR DEFAULTS">;

multiclass CompilerOption<string type, string name, string initial, string help> {
  defvar dashes = DashesFor<name>.all;
  defvar underscored = !subst("-", "_", name);
  let Group = options,
      Visibility = !if(!eq(name, "target"), [ForCompile, ForRun, ForCc],
                       [ForCompile, ForRun]) in {
    def _eq : Joined<dashes, name # "=">, HelpText<help>,
              MetaVarName<!if(!eq(initial, "\"\""), "NAME", initial)>;
    def "" : Option<dashes, name, !if(!eq(type, "bool"), KIND_FLAG, KIND_SEPARATE)>;
    if !and(!ne(type, "bool"), !ne(name, underscored)) then
      def _underscored : Separate<dashes, underscored>;
  }
}

#define CODE_OPTION(type, member, flag, initial, least, most, help) \
  defm member : CompilerOption<#type, flag, #initial, help>;
#define RUN_OPTION CODE_OPTION
#include "tilewright/Pipelines/Options.def"
