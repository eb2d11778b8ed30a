<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.04">
  <BkToCstmrStmt>
    <GrpHdr>
      <MsgId>MSG-0044</MsgId>
      <CreDtTm>2026-03-05T22:15:00+01:00</CreDtTm>
    </GrpHdr>
    <Stmt>
      <Id>0044</Id>
      <Acct>
        <Id><IBAN>DE00000000000000012345</IBAN></Id>
        <Ccy>EUR</Ccy>
      </Acct>
      <Bal>
        <Tp><CdOrPrtry><Cd>OPBD</Cd></CdOrPrtry></Tp>
        <Amt Ccy="EUR">1029.90</Amt>
        <CdtDbtInd>CRDT</CdtDbtInd>
        <Dt><Dt>2026-03-05</Dt></Dt>
      </Bal>
      <Bal>
        <Tp><CdOrPrtry><Cd>CLBD</Cd></CdOrPrtry></Tp>
        <Amt Ccy="EUR">529.90</Amt>
        <CdtDbtInd>CRDT</CdtDbtInd>
        <Dt><Dt>2026-03-05</Dt></Dt>
      </Bal>
      <Ntry>
        <Amt Ccy="EUR">500.00</Amt>
        <CdtDbtInd>DBIT</CdtDbtInd>
        <BookgDt><Dt>2026-03-05</Dt></BookgDt>
        <AcctSvcrRef>000873</AcctSvcrRef>
        <NtryDtls>
          <TxDtls>
            <Refs><EndToEndId>PAY-0301</EndToEndId></Refs>
            <Amt Ccy="EUR">320.00</Amt>
            <RltdPties><Cdtr><Nm>Example Metals</Nm></Cdtr></RltdPties>
            <RmtInf>
              <Ustrd>Invoice 7731</Ustrd>
              <Ustrd>Invoice 7740</Ustrd>
            </RmtInf>
          </TxDtls>
          <TxDtls>
            <Refs><EndToEndId>PAY-0302</EndToEndId></Refs>
            <Amt Ccy="EUR">180.00</Amt>
            <RltdPties><Cdtr><Nm>Sample Freight</Nm></Cdtr></RltdPties>
            <RmtInf>
              <Ustrd>Deliveries in February</Ustrd>
            </RmtInf>
          </TxDtls>
        </NtryDtls>
      </Ntry>
    </Stmt>
  </BkToCstmrStmt>
</Document>
