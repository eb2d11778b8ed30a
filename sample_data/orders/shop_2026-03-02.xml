<?xml version="1.0" encoding="UTF-8"?>
<orders xmlns="urn:example:orders">
  <order id="1001">
    <placed>2026-03-02</placed>
    <customer>
      <name>Example Pumpen &amp; Söhne</name>
      <city>Dresden</city>
      <postcode>01067</postcode>
    </customer>
    <lines>
      <line>
        <sku>00417</sku>
        <description>hex bolt M8</description>
        <quantity>200</quantity>
        <price currency="EUR">0.12</price>
      </line>
      <line>
        <sku>00952</sku>
        <description>gasket 40 mm</description>
        <quantity>10</quantity>
        <price currency="EUR">1.85</price>
      </line>
    </lines>
  </order>
  <order id="1002">
    <placed>2026-03-02</placed>
    <express>true</express>
    <customer>
      <name>Café Exemple</name>
      <city>Nice</city>
      <postcode>06000</postcode>
    </customer>
    <lines>
      <line>
        <sku>20310</sku>
        <description>ball valve</description>
        <quantity>1</quantity>
        <price currency="EUR">24.90</price>
      </line>
    </lines>
  </order>
</orders>
