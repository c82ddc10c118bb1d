// The `hacc` dialect: the attribute in which a `hivm` module states its sizes.

include "mlir/IR/AttrTypeBase.td"
include "mlir/Interfaces/DataLayoutInterfaces.td"

def HACC_Dialect : Dialect {
  let name = "hacc";
  let summary = "The target description of a `hivm` module";
  let cppNamespace = "::tilewright::hacc";
  let useDefaultAttributePrinterParser = 1;
}

def HACC_TargetDeviceSpecAttr
    : AttrDef<HACC_Dialect, "TargetDeviceSpec", [TargetDeviceSpecInterface]> {
  let mnemonic = "target_device_spec";
  let summary = "A device's sizes, in bits";
  let description = [{
    ```mlir
    module attributes {dlti.target_system_spec = #dlti.target_system_spec<
        "NPU" = #hacc.target_device_spec<
            #dlti.dl_entry<"L0C_SIZE", 1048576 : i32>,
            #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>>>}
    ```
  }];
  let parameters =
      (ins OptionalArrayRefParameter<"::mlir::DataLayoutEntryInterface">:$entries);
  let assemblyFormat = "`<` (`>`) : ($entries^ `>`)?";
  let extraClassDeclaration = [{
    ::mlir::FailureOr<::mlir::Attribute> query(::mlir::DataLayoutEntryKey key) {
      return ::mlir::cast<::mlir::TargetDeviceSpecInterface>(*this).queryHelper(key);
    }
  }];
}
