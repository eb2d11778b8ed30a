# The arrangement that PowerCenter users build because its links cannot loop: this workflow writes
# a file list and starts wf_load_list, which loads it, archives it, and starts this one again.
#
#   millrace daemon workflows/classic &
#   pmcmd startworkflow -f Sales wf_list_files
#
# It is here to show that such a design runs. ../orders.yaml does the same in one workflow.
folder: Sales
parameter_file: classic.prm

tasks:
  - name: cmd_write_list
    type: command
    run: [./write_list.sh, $PMSourceFileDir, $InputFile_List]
