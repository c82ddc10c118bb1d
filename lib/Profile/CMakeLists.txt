# Builds the Mustache templates of the report into the library.

file(READ page.html page)
file(READ chart.svg chart)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.html chart.svg)
file(CONFIGURE OUTPUT Templates.inc @ONLY CONTENT [[
constexpr char kPageTemplate[] = R"mustache(@page@)mustache";
constexpr char kChartTemplate[] = R"mustache(@chart@)mustache";
]])
