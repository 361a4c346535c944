# XGBoost's own CMake package wants its command-line program too.
find_library(XGBOOST_LIBRARY xgboost REQUIRED)
find_path(XGBOOST_INCLUDE_DIR xgboost/c_api.h REQUIRED)

burnish_layer(tune USES codegen device)
target_include_directories(burnish_tune SYSTEM PRIVATE ${XGBOOST_INCLUDE_DIR})
target_link_libraries(burnish_tune PRIVATE headers::json ${XGBOOST_LIBRARY})
