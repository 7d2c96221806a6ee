# shellcheck shell=bash
record java-caused-by "ConnectException: Connection refused" <<'E'
cat >App.java <<'P'
public class App {
  static void connect(int depth) throws Exception {
    if (depth > 0) { connect(depth - 1); return; }
    var closed = new java.net.ServerSocket(0, 1, java.net.InetAddress.getLoopbackAddress());
    closed.close();
    new java.net.Socket(closed.getInetAddress(), closed.getLocalPort());
  }
  static void pool(int depth) {
    if (depth > 0) { pool(depth - 1); return; }
    try { connect(60); } catch (Exception e) { throw new IllegalStateException("cannot create pool", e); }
  }
  public static void main(String[] args) {
    try { pool(60); } catch (Exception e) { throw new RuntimeException("start-up failed", e); }
  }
}
P
javac App.java && java App; then_run archive
E

record java-heap "OutOfMemoryError: Java heap space" <<'E'
echo 'public class App { public static void main(String[] a) { var l = new java.util.ArrayList<byte[]>(); for (;;) l.add(new byte[1 << 20]); } }' >App.java
javac App.java && java -Xmx16m App
E

record java-stack "StackOverflowError" <<'E'
echo 'public class App { static int f(int n) { return f(n) + 1; } public static void main(String[] a) { f(0); } }' >App.java
javac App.java && java App
E

record javac-types "incompatible types: String cannot be converted to int" <<'E'
echo 'public class App { int count = "three"; }' >App.java
{ javac App.java; then_run go_tests; } 2>&1 | stamp
E

record junit-fail "expected:<4> but was:<5>" <<'E'
echo 'public class SumTest { @org.junit.Test public void adds() { org.junit.Assert.assertEquals(4, 2 + 3); } }' >SumTest.java
javac -cp "$JUNIT" SumTest.java && java -cp "$JUNIT:." org.junit.runner.JUnitCore SumTest
E

record maven-pom "'dependencies.dependency.version' for org.example:tax:jar is missing" <<'E'
echo '<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>b</artifactId><version>1</version>
<dependencies><dependency><groupId>org.example</groupId><artifactId>tax</artifactId></dependency></dependencies></project>' >pom.xml
mvn -B -o -e package
E

record ok-junit - <<'E'
echo 'public class ErrorTest { @org.junit.Test(expected = Exception.class) public void fails() throws Exception { throw new Exception(); } }' >ErrorTest.java
javac -verbose -cp "$JUNIT" ErrorTest.java && java -cp "$JUNIT:." org.junit.runner.JUnitCore ErrorTest
E
