<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="app.MathTest" tests="7" skipped="1" failures="4" errors="0" timestamp="2027-01-07T19:40:52.840Z" hostname="host" time="0.18">
  <properties/>
  <testcase name="flakes()" classname="app.MathTest" time="0.034">
    <failure message="org.opentest4j.AssertionFailedError: expected: &lt;true&gt; but was: &lt;false&gt;" type="org.opentest4j.AssertionFailedError">org.opentest4j.AssertionFailedError: expected: &lt;true&gt; but was: &lt;false&gt;
	at app.MathTest.flakes(MathTest.java:7)
</failure>
  </testcase>
  <testcase name="raises()" classname="app.MathTest" time="0.008">
    <failure message="java.lang.IllegalStateException: closed" type="java.lang.IllegalStateException">java.lang.IllegalStateException: closed
	at app.MathTest.raises(MathTest.java:5)
</failure>
  </testcase>
  <testcase name="rounds()" classname="app.MathTest" time="0.0">
    <skipped/>
  </testcase>
  <testcase name="adds()" classname="app.MathTest" time="0.003"/>
  <testcase name="[1] 1" classname="app.MathTest" time="0.015"/>
  <testcase name="[2] 2" classname="app.MathTest" time="0.007">
    <failure message="org.opentest4j.AssertionFailedError: expected: &lt;1&gt; but was: &lt;2&gt;" type="org.opentest4j.AssertionFailedError">org.opentest4j.AssertionFailedError: expected: &lt;1&gt; but was: &lt;2&gt;
	at app.MathTest.reads(MathTest.java:8)
</failure>
  </testcase>
  <testcase name="divides()" classname="app.MathTest" time="0.003">
    <failure message="org.opentest4j.AssertionFailedError: wrong sum" type="org.opentest4j.AssertionFailedError">org.opentest4j.AssertionFailedError: wrong sum
	at app.MathTest.divides(MathTest.java:4)
</failure>
  </testcase>
  <system-out><![CDATA[Tests run: 9, Failures: 9, Errors: 0, Skipped: 0
]]></system-out>
  <system-err><![CDATA[]]></system-err>
</testsuite>
