<?xml version="1.0" encoding="UTF-8"?>
<sspaceex version="0.2" math="SpaceEx">
  <component id="tank">
    <param name="level" type="real" local="false" d1="1" d2="1" dynamics="any" />
    <param name="t" type="real" local="false" d1="1" d2="1" dynamics="any" />
    <location id="1" name="filling">
      <invariant>t &lt;= 2</invariant>
      <flow>level' &gt; 1 &amp; level' &lt;= 2 &amp; t' == 1</flow>
    </location>
    <transition source="1" target="1">
      <guard>t == 2</guard>
      <assignment>level' == 0 &amp; t' == 0</assignment>
    </transition>
  </component>
</sspaceex>
