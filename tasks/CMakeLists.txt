millrace_see_tree(tasks)

add_subdirectory(core)
add_subdirectory(expression)
add_subdirectory(targets)
add_subdirectory(readers)
add_subdirectory(session)
