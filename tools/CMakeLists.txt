find_package(nlohmann_json 3.7 REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/encodedstream.h REQUIRED)

# The pure half needs no CUDA header, starts no process and prints nothing.
add_library(pure_tools STATIC)
add_folder(pure_tools read expansion from_value inventory load text_file unpack validate APART parse_json)
add_folder(pure_tools import backend_calls backend_summary backend_tracker convolution cudnn_log
  device draft findings graph import legacy_calls legacy_setters lines log_line log_records open
  phrase phrase_search pytorch reason record stated_machine streams unwrap values)
add_folder(pure_tools import/formats collect_env cublas cudnn_frontend gpu_names issue_template loader mxnet
  nvidia_tools onnx_runtime packages pytorch_messages statuses tensorflow_descriptor
  tensorflow_messages version_checks xla)
add_folder(pure_tools ops layout node operation)
add_folder(pure_tools explain advice attention_rules blas_rules call_rules case defects description
  device_rules explain fault_rules job last_resort_rules launch_rules library_rules machine_rules
  memory_rules problem_rules stated stated_rules status_rules support_rules suspects value_rules where)
add_folder(pure_tools compare diff problem_diff summary)
add_folder(pure_tools transform changes edit equations graph profiles shape_rules sizes tensors)
add_folder(pure_tools plan arguments memory_plan reasons replayability steering)
add_folder(pure_tools export cpp_buffers cpp_literals cpp_program source_text torch_attention
  torch_layers torch_product torch_script)
add_folder(pure_tools present diagnosis inventory markdown page recording sections)
target_link_libraries(pure_tools PUBLIC model PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_include_directories(pure_tools SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})

# The lexer makes several calls for each character unless they are inlined, and a job has many files.
set_source_files_properties(read/parse_json.cpp PROPERTIES COMPILE_OPTIONS -O3)

if(EMSCRIPTEN)
  return()
endif()

# The reference is pure too, but uses threads.
add_library(reference STATIC)
add_folder(reference reference builder expression functions graph layers npy operand pooling
  products reference tiles)
target_link_libraries(reference PUBLIC pure_tools Threads::Threads)
target_compile_options(reference PRIVATE -fno-math-errno)

# The rest waits on libraries and processes, so a quick build matters more than quick code.
add_compile_options($<$<CONFIG:Release>:-O1>)

find_package(CLI11 REQUIRED)

add_library(tools STATIC)
add_folder(tools process child isolate)
add_folder(tools replay context engines gpu libraries memory planner refit refusals refused replay session
  setup verifier)
add_folder(tools doctor cudnn_parts doctor)
add_folder(tools run blind_spots channel command cudnn_log signal_relay)
add_folder(tools search advice agreement bisect check reduce releases shrink subject sweep)
target_link_libraries(tools PUBLIC reference pure_tools core)

# Commands register themselves, so they cannot be in an archive.
add_executable(cudnnspy)
add_folder(cudnnspy cli bisect check diff explain export find_files help import inventory
  last_screen main output_file path reduce replay run show sweep terminal APART command)
target_link_libraries(cudnnspy PRIVATE tools CLI11::CLI11)
target_link_options(cudnnspy PRIVATE -static-libstdc++ LINKER:--gc-sections)
set_target_properties(cudnnspy PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
