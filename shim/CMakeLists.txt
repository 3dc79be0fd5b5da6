set(wrappers ${GENERATED}/exports.cpp ${GENERATED}/frequent.cpp ${GENERATED}/pinned.cpp)
set_source_files_properties(${wrappers} PROPERTIES GENERATED ON)
add_library(shim SHARED ${wrappers} ${PROJECT_SOURCE_DIR}/core/processor/${CMAKE_SYSTEM_PROCESSOR}.S)
# Apart stay the files that the sanitized shims of tests/stress take without instrumenting them.
add_folder(shim process alternate_stack background default_signals fault_guard output safe_read
  settings signal_chain signal_context start_folder whole_file APART undisturbed)
add_folder(shim python ask attach frames layout lines memory position stack)
add_folder(shim track array_bounds call_log decode encode engine_choice graphs history host_values
  blas inner_calls
  kernel_names last_error log_line object_table
  recent_calls record sketches slice thread_state traces tracker waits work)
add_folder(shim report another_form attempts buffers device_memory doubts dump endings
  fingerprint gpu_health incident_store incidents inspection inventory libunwind masks native_stack
  notice pack passes places policy process_facts replay_file run_events runtime_callers searches
  snapshot suspects)
add_folder(shim bind bound_library dispatch entry_points lifecycle observe routes thread_end_hook
  unversioned APART
  dlsym_hook ending_hooks python_entry)
add_folder(shim linked_in decode_x86_64 detour_x86_64 image locate redirect APART init_hook)
target_link_libraries(shim PRIVATE core)
# A few words of static TLS, so that reaching them is one instruction and never allocates.
target_compile_options(shim PRIVATE -ftls-model=initial-exec)
# libgcc stays shared: a static one aborts when an exception crosses a wrapper.
# -z now: lazy binding takes kilobytes of the application's stack.
target_link_options(shim PRIVATE -static-libstdc++
  LINKER:--version-script=${GENERATED}/exports.map,--exclude-libs=ALL,--gc-sections,--as-needed
  LINKER:--no-undefined,-z,nodelete,-z,now)
set_target_properties(shim PROPERTIES
  OUTPUT_NAME cudnnspy
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${GENERATED}/exports.map)
