<?xml version="1.0" encoding="UTF-8"?>
<orders xmlns="urn:example:orders">
  <order id="2001">
    <placed>2026-03-03</placed>
    <express>false</express>
    <customer>
      <name>Ejemplo Riegos</name>
      <city>Barcelona</city>
      <postcode>08003</postcode>
    </customer>
    <lines>
      <line>
        <sku>00417</sku>
        <description>hex bolt M8</description>
        <quantity>5000</quantity>
        <price currency="EUR">0.09</price>
      </line>
    </lines>
  </order>
  <order id="2002">
    <placed>2026-03-03</placed>
    <customer>
      <name>Café Exemple</name>
      <city>Nice</city>
      <postcode>06000</postcode>
    </customer>
    <lines>
      <line>
        <sku>00952</sku>
        <description>gasket 40 mm</description>
        <quantity>25</quantity>
        <price currency="EUR">1.65</price>
      </line>
    </lines>
  </order>
</orders>
