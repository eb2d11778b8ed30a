<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.04">
  <BkToCstmrStmt>
    <GrpHdr>
      <MsgId>MSG-0043</MsgId>
      <CreDtTm>2026-03-04T22:15:00+01:00</CreDtTm>
    </GrpHdr>
    <Stmt>
      <Id>0043</Id>
      <Acct>
        <Id><IBAN>DE00000000000000012345</IBAN></Id>
        <Ccy>EUR</Ccy>
      </Acct>
      <Bal>
        <Tp><CdOrPrtry><Cd>OPBD</Cd></CdOrPrtry></Tp>
        <Amt Ccy="EUR">1000.00</Amt>
        <CdtDbtInd>CRDT</CdtDbtInd>
        <Dt><Dt>2026-03-04</Dt></Dt>
      </Bal>
      <Bal>
        <Tp><CdOrPrtry><Cd>CLBD</Cd></CdOrPrtry></Tp>
        <Amt Ccy="EUR">1029.90</Amt>
        <CdtDbtInd>CRDT</CdtDbtInd>
        <Dt><Dt>2026-03-04</Dt></Dt>
      </Bal>
      <Ntry>
        <Amt Ccy="EUR">42.50</Amt>
        <CdtDbtInd>CRDT</CdtDbtInd>
        <BookgDt><Dt>2026-03-04</Dt></BookgDt>
        <AcctSvcrRef>000871</AcctSvcrRef>
        <NtryDtls>
          <TxDtls>
            <Refs><EndToEndId>ORDER-1001</EndToEndId></Refs>
            <Amt Ccy="EUR">42.50</Amt>
            <RltdPties><Dbtr><Nm>Example Pumpen &amp; Söhne</Nm></Dbtr></RltdPties>
            <RmtInf>
              <Ustrd>Order 1001</Ustrd>
            </RmtInf>
          </TxDtls>
        </NtryDtls>
      </Ntry>
      <Ntry>
        <Amt Ccy="EUR">12.60</Amt>
        <CdtDbtInd>DBIT</CdtDbtInd>
        <BookgDt><Dt>2026-03-04</Dt></BookgDt>
        <AcctSvcrRef>000872</AcctSvcrRef>
      </Ntry>
    </Stmt>
  </BkToCstmrStmt>
</Document>
