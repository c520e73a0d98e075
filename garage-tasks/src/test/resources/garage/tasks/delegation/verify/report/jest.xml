<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="8" failures="2" errors="0" time="1.147">
  <testsuite name="undefined" errors="0" failures="2" skipped="1" timestamp="2027-01-07T19:37:53" time="0.654" tests="7">
    <testcase classname=" adds" name=" adds" time="0.013">
    </testcase>
    <testcase classname=" adds" name=" adds" time="0.001">
    </testcase>
    <testcase classname=" divides" name=" divides" time="0">
      <failure>Error: wrong sum</failure>
    </testcase>
    <testcase classname=" rounds" name=" rounds" time="0">
      <skipped/>
    </testcase>
    <testcase classname=" ceils" name=" ceils" time="0">
    </testcase>
    <testcase classname="parser reads" name="parser reads" time="0.401">
    </testcase>
    <testcase classname="parser numbers reads" name="parser numbers reads" time="0">
      <failure>Error: wrong sum</failure>
    </testcase>
    <testcase classname="parser numbers writes" name="parser numbers writes" time="0">
    </testcase>
  </testsuite>
  <testsuite name="undefined" errors="0" failures="0" skipped="0" timestamp="2027-01-07T19:37:54" time="0.021" tests="1">
    <testcase classname=" trims" name=" trims" time="0">
    </testcase>
  </testsuite>
</testsuites>