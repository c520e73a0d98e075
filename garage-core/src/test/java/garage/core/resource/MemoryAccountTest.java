package garage.core.resource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.GarageException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class MemoryAccountTest {
    private final AtomicBoolean isMultiTenant = new AtomicBoolean(true);
    private final MemoryLimiter limiter = new MemoryLimiter(1600, isMultiTenant::get);

    @Test
    void aNamespaceGetsThreeQuartersOfWhatTheOthersLeave() {
        var first = createAccount().createResidentReservation();
        var second = createAccount().createResidentReservation();

        assertThat(first.tryResize(1201)).isFalse();
        assertThat(first.tryResize(1200)).isTrue();
        assertThat(second.tryResize(301)).isFalse();
        assertThat(second.tryResize(300)).isTrue();
        first.close();
        assertThat(second.tryResize(1200)).isTrue();
    }

    @Test
    void theOnlyNamespaceGetsTheWholeCapacity() {
        isMultiTenant.set(false);
        var account = createAccount();

        assertThat(account.reserve(1600).getByteCount()).isEqualTo(1600);
        assertThatThrownBy(() -> account.reserve(1601)).isInstanceOf(GarageException.class);
    }

    @Test
    void anotherNamespacesCacheIsEvictedBeforeARefusal() {
        var other = createAccount();
        var cache = other.createResidentReservation();
        cache.resize(1200);
        other.setCacheEvictor(_ -> {
            cache.close();
            return 1200;
        });

        assertThat(createAccount().reserve(1000).getByteCount()).isEqualTo(1000);
        assertThat(other.getUsedBytes()).isZero();
    }

    @Test
    void aBlockedEvictionDelaysNoOtherReservation() throws InterruptedException {
        var account = createAccount();
        var cache = account.createResidentReservation();
        cache.resize(1000);
        var evictionStarted = new CountDownLatch(1);
        var unblocked = new CompletableFuture<Boolean>();
        account.setCacheEvictor(_ -> {
            evictionStarted.countDown();
            unblocked.join();
            cache.close();
            return 1000;
        });
        var waiting = CompletableFuture.supplyAsync(() -> account.reserve(500), Thread::startVirtualThread);
        evictionStarted.await();

        account.reserve(100).close();
        createAccount().reserve(100).close();

        unblocked.complete(true);
        assertThat(waiting.join().getByteCount()).isEqualTo(500);
    }

    @Test
    void aClosedAccountNoLongerLowersTheOthersShares() {
        var closed = createAccount();
        var leftover = closed.reserve(1200);

        closed.close();
        leftover.close();

        var reservation = createAccount().createResidentReservation();
        assertThat(reservation.tryResize(1200)).isTrue();
        assertThat(reservation.tryResize(1201)).isFalse();
    }

    private MemoryAccount createAccount() {
        var account = limiter.createAccount(() -> Long.MAX_VALUE);
        account.register();
        return account;
    }
}
