// A plugin that keeps clang-tidy to the project's own declarations. Without it
// each file pays for a walk over all of MLIR's, whose findings are dropped.

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {

class OwnCode : public ASTConsumer {
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl *declaration : group) {
      const SourceManager &files =
          declaration->getASTContext().getSourceManager();
      SourceLocation place = files.getExpansionLoc(declaration->getLocation());
      // An instance is reached through its template.
      auto *function = dyn_cast<FunctionDecl>(declaration);
      if (!files.isInSystemHeader(place) &&
          !files.getFilename(place).ends_with(".inc") &&
          !(function && function->isTemplateInstantiation()))
        declarations.push_back(declaration);
    }
    return true;
  }

  void HandleTranslationUnit(ASTContext &context) override {
    context.setTraversalScope(declarations);
  }

  std::vector<Decl *> declarations;
};

class Plugin : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<OwnCode>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const FrontendPluginRegistry::Add<Plugin> kRegistration("own-code", "");

} // namespace
