# Loads bank statements in the style of ISO 20022 camt.053, in order and each only once.
#
#   millrace run workflows/bank_statements.yaml -p inbox=/srv/bank -p database=/srv/bank.db
#
# Without -p it drains sample_data/bank_statements, so try it on a copy. The mapping fits those
# samples. With your bank's files, the summary names each path that it leaves out.
name: wf_bank_statements
folder: Treasury

parameters:
  inbox: ../sample_data/bank_statements
  database: ../bank.db

staging:
  path: ${inbox}
  match: "*.xml"
  min_files: 1 # a day without a statement is a failure, not a quiet success
  strict: true # a broken statement holds back the later ones, so balances have no gap
  duplicates: content # a second download under another name is not loaded

tasks:
  - name: s_statements
    type: session
    into: ${database}
    steps:
      - name: camt
        type: read_xml
        # Paths match local names, whichever version of the namespace a file declares.
        tables:
          statements:
            rows: /Document/BkToCstmrStmt/Stmt
            # No `key`: the pages of a long statement share its Id, and would replace each other.
            columns:
              iban: Acct/Id/IBAN
              statement_id: Id
              page: {path: StmtPgntn/PgNb, type: integer}
              message_id: ../GrpHdr/MsgId
              created_at: {path: ../GrpHdr/CreDtTm, type: timestamp}
              currency: Acct/Ccy
          balances:
            rows: /Document/BkToCstmrStmt/Stmt/Bal
            columns:
              kind: Tp/CdOrPrtry/Cd # OPBD opens the day and CLBD closes it
              as_of: {path: Dt/Dt, type: date}
              amount: {path: Amt, type: "decimal(15,2)"} # a third decimal is refused, not rounded
              currency: Amt/@Ccy
              direction: CdtDbtInd
          entries:
            rows: /Document/BkToCstmrStmt/Stmt/Ntry
            columns:
              reference: AcctSvcrRef
              booked: {path: BookgDt/Dt, type: date}
              amount: {path: Amt, type: "decimal(15,2)"}
              currency: Amt/@Ccy
              direction: CdtDbtInd
          payments: # one entry can book several payments
            rows: /Document/BkToCstmrStmt/Stmt/Ntry/NtryDtls/TxDtls
            columns:
              end_to_end_id: Refs/EndToEndId
              amount: {path: Amt, type: "decimal(15,2)"}
              currency: Amt/@Ccy
              debtor: RltdPties/Dbtr/Nm
              creditor: RltdPties/Cdtr/Nm
          remittance_lines: # what repeats needs a table: a column that matches twice is an error
            rows: /Document/BkToCstmrStmt/Stmt/Ntry/NtryDtls/TxDtls/RmtInf/Ustrd
            columns:
              line: .
