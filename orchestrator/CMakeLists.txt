millrace_see_tree(tasks)
millrace_see_tree(orchestrator)

add_subdirectory(staging)
add_subdirectory(state)
add_subdirectory(workflow)
add_subdirectory(runner)
add_subdirectory(cli)
