import javax.security.sasl.AuthenticationException;
import org.apache.hive.service.auth.PasswdAuthenticationProvider;

/** Lets in the one user of the tests, with the password in the server's environment. */
public class PasswordCheck implements PasswdAuthenticationProvider {
    @Override
    public void Authenticate(String user, String password) throws AuthenticationException {
        if (!user.equals("growth") || !password.equals(System.getenv("TEST_PASSWORD"))) {
            throw new AuthenticationException("Wrong login");
        }
    }
}
