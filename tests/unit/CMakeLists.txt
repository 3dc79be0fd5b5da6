find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(shim_parts fault_guard.cpp signal_chain.cpp)
list(TRANSFORM shim_parts PREPEND ${PROJECT_SOURCE_DIR}/shim/process/)
add_executable(unit_tests ${sources} ${shim_parts})
target_link_options(unit_tests PRIVATE LINKER:--wrap=sigaction)
target_link_libraries(unit_tests PRIVATE tools GTest::gtest_main)
