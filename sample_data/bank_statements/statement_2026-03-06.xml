<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08">
  <BkToCstmrStmt>
    <GrpHdr>
      <MsgId>MSG-0045</MsgId>
      <CreDtTm>2026-03-06T22:15:00+01:00</CreDtTm>
    </GrpHdr>
    <Stmt>
      <Id>0045</Id>
      <Acct>
        <Id><IBAN>DE00000000000000012345</IBAN></Id>
        <Ccy>EUR</Ccy>
      </Acct>
      <Bal>
        <Tp><CdOrPrtry><Cd>OPBD</Cd></CdOrPrtry></Tp>
        <Amt Ccy="EUR">529.90</Amt>
        <CdtDbtInd>CRDT</CdtDbtInd>
        <Dt><Dt>2026-03-06</Dt></Dt>
      </Bal>
      <Bal>
        <Tp><CdOrPrtry><Cd>CLBD</Cd></CdOrPrtry></Tp>
        <Amt Ccy="EUR">718.90</Amt>
        <CdtDbtInd>CRDT</CdtDbtInd>
        <Dt><Dt>2026-03-06</Dt></Dt>
      </Bal>
      <Ntry>
        <Amt Ccy="EUR">189.00</Amt>
        <CdtDbtInd>CRDT</CdtDbtInd>
        <BookgDt><Dt>2026-03-06</Dt></BookgDt>
        <AcctSvcrRef>000874</AcctSvcrRef>
        <NtryDtls>
          <TxDtls>
            <Refs><EndToEndId>ORDER-1003</EndToEndId></Refs>
            <Amt Ccy="EUR">189.00</Amt>
            <RltdPties><Dbtr><Nm>Sample Marine Oy</Nm></Dbtr></RltdPties>
            <RmtInf>
              <Ustrd>Order 1003</Ustrd>
            </RmtInf>
          </TxDtls>
        </NtryDtls>
      </Ntry>
    </Stmt>
  </BkToCstmrStmt>
</Document>
