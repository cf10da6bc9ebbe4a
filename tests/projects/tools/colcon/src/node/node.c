#include <messages/msg/answer.h>
#include <stdio.h>

int answer(void);

int main(void)
{
    messages__msg__Answer *message = messages__msg__Answer__create();
    message->value = answer();
    return printf("%d\n", message->value) < 0;
}
