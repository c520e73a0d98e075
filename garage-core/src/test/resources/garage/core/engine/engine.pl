# An ACP agent that runs each prompt as Perl. $ON_START and $ON_LOAD are run likewise. It needs no modules.
$| = 1;
our ($id, $line, $version, $abilities) = (0, '', 1, '{"loadSession":true}');

sub emit { print qq({"jsonrpc":"2.0",$_[0]}\n) }
sub result { emit qq("id":$id,"result":$_[0]) }
sub update { emit qq("method":"session/update","params":{"sessionId":"s1","update":{"sessionUpdate":"$_[0]",$_[1]}}) }
sub text { update 'agent_message_chunk', '"content":{"type":"text","text":"' . ($_[0] =~ s/["\n]//gr) . '"}' }
sub stop { result qq({"stopReason":"$_[0]"}) }

sub ask {
    my ($call, @kinds) = @_;
    my $options = join ',', map qq({"optionId":"is-$_","kind":"$_"}), @kinds;
    emit qq("id":"p","method":"session/request_permission","params":{"sessionId":"s1","toolCall":{$call},"options":[$options]});
    scalar <STDIN>;
}

eval $ENV{ON_START};
while ($line = <STDIN>) {
    ($id) = $line =~ /"id":(\d+)/ or next;
    if ($line =~ /"initialize"/) {
        $hello = $line;
        result qq({"protocolVersion":$version,"agentCapabilities":$abilities});
    } elsif ($line =~ m{"session/new"}) {
        result '{"sessionId":"s1"}';
    } elsif ($line =~ m{"session/load"}) {
        eval $ENV{ON_LOAD};
    } elsif ($line =~ /"text":"((?:[^"\\]|\\.)*)"/) {
        eval($1 =~ s/\\(.)/$1 eq 'n' ? "\n" : $1/ger);
        die $@ if $@;
    }
}
