<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="blank.test.mjs" time="0.159908" classname="test" file="/project/blank.test.mjs"/>
	<testcase name="broken.test.mjs" time="0.094989" classname="test" file="/project/broken.test.mjs">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<testsuite name="setup" time="0.000984" disabled="0" errors="0" tests="1" failures="1" skipped="0" timestamp="2027-01-07T19:54:21.418Z" hostname="host">
		<testcase name="queries" time="0.000000" classname="setup" file="/project/hook.test.mjs">
			<failure type="cancelledByParent" message="test did not finish before its parent and was cancelled">
[Error [ERR_TEST_FAILURE]: test did not finish before its parent and was cancelled] { code: 'ERR_TEST_FAILURE', failureType: 'cancelledByParent', cause: 'test did not finish before its parent and was cancelled' }
			</failure>
		</testcase>
	</testsuite>
	<testsuite name="teardown" time="0.000517" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2027-01-07T19:54:21.421Z" hostname="host">
		<testcase name="closes" time="0.000213" classname="teardown" file="/project/hook.test.mjs"/>
	</testsuite>
	<testcase name="adds" time="0.002467" classname="test" file="/project/math.test.mjs"/>
	<testcase name="adds" time="0.000280" classname="test" file="/project/math.test.mjs"/>
	<testcase name="divides #1 (by zero)" time="0.000322" classname="test" file="/project/math.test.mjs">
		<failure type="testCodeFailure" message="wrong sum">
[Error [ERR_TEST_FAILURE]: wrong sum] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: [Error: wrong sum] }
		</failure>
	</testcase>
	<testcase name="rounds" time="0.000112" classname="test" file="/project/math.test.mjs">
		<skipped type="skipped" message="true"/>
	</testcase>
	<testcase name="floors" time="0.000262" classname="test" file="/project/math.test.mjs">
		<skipped type="skipped" message="no reason"/>
	</testcase>
	<testcase name="ceils" time="0.000139" classname="test" file="/project/math.test.mjs">
		<skipped type="todo" message="true"/>
		<failure type="testCodeFailure" message="wrong sum">
[Error [ERR_TEST_FAILURE]: wrong sum] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: [Error: wrong sum] }
		</failure>
	</testcase>
	<testsuite name="parser" time="0.003858" disabled="0" errors="0" tests="2" failures="1" skipped="0" timestamp="2027-01-07T19:54:21.558Z" hostname="host">
		<testcase name="reads" time="0.000185" classname="parser" file="/project/math.test.mjs"/>
		<testsuite name="numbers" time="0.002943" disabled="0" errors="0" tests="2" failures="1" skipped="0" timestamp="2027-01-07T19:54:21.559Z" hostname="host">
			<testcase name="reads" time="0.000167" classname="parser.numbers" file="/project/math.test.mjs">
				<failure type="testCodeFailure" message="wrong sum">
[Error [ERR_TEST_FAILURE]: wrong sum] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: [Error: wrong sum] }
				</failure>
			</testcase>
			<testcase name="writes" time="0.000180" classname="parser.numbers" file="/project/math.test.mjs"/>
		</testsuite>
	</testsuite>
	<testcase name="skipped suite" time="0.000068" classname="test" file="/project/math.test.mjs">
		<skipped type="skipped" message="true"/>
	</testcase>
	<testsuite name="parent" time="0.001363" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2027-01-07T19:54:21.561Z" hostname="host">
		<testcase name="child" time="0.000185" classname="parent" file="/project/math.test.mjs"/>
	</testsuite>
	<!-- tests 15 -->
	<!-- suites 5 -->
	<!-- pass 8 -->
	<!-- fail 3 -->
	<!-- cancelled 1 -->
	<!-- skipped 2 -->
	<!-- todo 1 -->
	<!-- duration_ms 562.71242 -->
</testsuites>
