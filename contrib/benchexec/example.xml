<?xml version="1.0"?>
<benchmark tool="contrib.benchexec.polytick">
  <rundefinition name="check"/>
  <tasks name="locks">
    <include>../../datasets/filter-lock.mhots</include>
  </tasks>
  <tasks name="bounded">
    <include>../../datasets/platoon.mhots</include>
    <option name="--before">5</option>
  </tasks>
  <tasks name="collision">
    <include>../../datasets/platoon.mhots</include>
    <option name="--before">10</option>
    <option name="--set">GAP=7</option>
  </tasks>
  <columns>
    <column title="states">states</column>
  </columns>
</benchmark>
