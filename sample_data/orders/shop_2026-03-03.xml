<?xml version="1.0" encoding="UTF-8"?>
<orders xmlns="urn:example:orders">
  <order id="1003">
    <placed>2026-03-03</placed>
    <customer>
      <name>Sample Marine Oy</name>
      <city>Helsinki</city>
      <postcode>00150</postcode>
    </customer>
    <lines>
      <line>
        <sku>31007</sku>
        <description>copper pipe &lt;1 m&gt;</description>
        <quantity>12</quantity>
        <price currency="EUR">7.45</price>
      </line>
      <line>
        <sku>20310</sku>
        <description>ball valve</description>
        <quantity>4</quantity>
        <price currency="EUR">24.90</price>
      </line>
    </lines>
  </order>
</orders>
