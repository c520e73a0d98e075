<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" version="3.0.2" name="app.MathTest" time="0.068" tests="7" errors="1" skipped="1" failures="2" flakes="1">
  <properties/>
  <testcase name="flakes" classname="app.MathTest" time="0.003">
    <flakyFailure message="expected: &lt;true&gt; but was: &lt;false&gt;" type="org.opentest4j.AssertionFailedError">
      <stackTrace><![CDATA[org.opentest4j.AssertionFailedError: expected: <true> but was: <false>
	at app.MathTest.flakes(MathTest.java:7)
]]></stackTrace>
    </flakyFailure>
  </testcase>
  <testcase name="raises" classname="app.MathTest" time="0.005">
    <error message="closed" type="java.lang.IllegalStateException"><![CDATA[java.lang.IllegalStateException: closed
	at app.MathTest.raises(MathTest.java:5)
]]></error>
    <rerunError message="closed" type="java.lang.IllegalStateException">
      <stackTrace><![CDATA[java.lang.IllegalStateException: closed
	at app.MathTest.raises(MathTest.java:5)
]]></stackTrace>
    </rerunError>
  </testcase>
  <testcase name="rounds" classname="app.MathTest" time="0.0">
    <skipped message="void app.MathTest.rounds() is @Disabled"/>
  </testcase>
  <testcase name="adds" classname="app.MathTest" time="0.068"/>
  <testcase name="reads(int)[1]" classname="app.MathTest" time="0.043"/>
  <testcase name="reads(int)[2]" classname="app.MathTest" time="0.012">
    <failure message="expected: &lt;1&gt; but was: &lt;2&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <1> but was: <2>
	at app.MathTest.reads(MathTest.java:8)
]]></failure>
    <rerunFailure message="expected: &lt;1&gt; but was: &lt;2&gt;" type="org.opentest4j.AssertionFailedError">
      <stackTrace><![CDATA[org.opentest4j.AssertionFailedError: expected: <1> but was: <2>
	at app.MathTest.reads(MathTest.java:8)
]]></stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="divides" classname="app.MathTest" time="0.008">
    <failure message="wrong sum" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: wrong sum
	at app.MathTest.divides(MathTest.java:4)
]]></failure>
    <rerunFailure message="wrong sum" type="org.opentest4j.AssertionFailedError">
      <stackTrace><![CDATA[org.opentest4j.AssertionFailedError: wrong sum
	at app.MathTest.divides(MathTest.java:4)
]]></stackTrace>
    </rerunFailure>
  </testcase>
</testsuite>