package main

import (
	"context"
	"fmt"

	"github.com/segmentio/kafka-go"

	"ottla/clients/protocol"
)

func administer(ctx context.Context, r protocol.Request) (any, error) {
	broker, _, transport := connection()
	defer transport.CloseIdleConnections()
	admin := &kafka.Client{Addr: kafka.TCP(broker), Transport: transport}
	switch r.Op {
	case "createTopic":
		reply, err := admin.CreateTopics(ctx, &kafka.CreateTopicsRequest{
			Topics: []kafka.TopicConfig{{Topic: r.Topic, NumPartitions: int(r.Partitions), ReplicationFactor: 1}}})
		if err != nil {
			return nil, err
		}
		return nil, reply.Errors[r.Topic]
	case "listTopics":
		reply, err := admin.Metadata(ctx, &kafka.MetadataRequest{})
		if err != nil {
			return nil, err
		}
		names := []string{}
		for _, topic := range reply.Topics {
			names = append(names, topic.Name)
		}
		return names, nil
	case "countPartitions":
		reply, err := admin.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{r.Topic}})
		if err != nil {
			return nil, err
		}
		return len(reply.Topics[0].Partitions), reply.Topics[0].Error
	case "growTopic":
		reply, err := admin.CreatePartitions(ctx, &kafka.CreatePartitionsRequest{
			Topics: []kafka.TopicPartitionsConfig{{Name: r.Topic, Count: r.Partitions}}})
		if err != nil {
			return nil, err
		}
		return nil, reply.Errors[r.Topic]
	case "deleteTopic":
		reply, err := admin.DeleteTopics(ctx, &kafka.DeleteTopicsRequest{Topics: []string{r.Topic}})
		if err != nil {
			return nil, err
		}
		return nil, reply.Errors[r.Topic]
	case "setConfig":
		reply, err := admin.IncrementalAlterConfigs(ctx, &kafka.IncrementalAlterConfigsRequest{
			Resources: []kafka.IncrementalAlterConfigsRequestResource{{
				ResourceType: kafka.ResourceTypeTopic, ResourceName: r.Topic,
				Configs: []kafka.IncrementalAlterConfigsRequestConfig{{Name: r.Name, Value: r.Value}}}}})
		if err != nil {
			return nil, err
		}
		return nil, reply.Resources[0].Error
	case "getConfig":
		reply, err := admin.DescribeConfigs(ctx, &kafka.DescribeConfigsRequest{
			Resources: []kafka.DescribeConfigRequestResource{{
				ResourceType: kafka.ResourceTypeTopic, ResourceName: r.Topic, ConfigNames: []string{r.Name}}}})
		if err != nil {
			return nil, err
		}
		return reply.Resources[0].ConfigEntries[0].ConfigValue, nil
	case "listGroups":
		reply, err := admin.ListGroups(ctx, &kafka.ListGroupsRequest{})
		if err != nil {
			return nil, err
		}
		names := []string{}
		for _, group := range reply.Groups {
			names = append(names, group.GroupID)
		}
		return names, reply.Error
	case "describeGroup":
		reply, err := admin.DescribeGroups(ctx, &kafka.DescribeGroupsRequest{GroupIDs: []string{r.Group}})
		if err != nil {
			return nil, err
		}
		group := reply.Groups[0]
		return protocol.Group{State: group.GroupState, Members: len(group.Members)}, group.Error
	case "deleteGroup":
		reply, err := admin.DeleteGroups(ctx, &kafka.DeleteGroupsRequest{GroupIDs: []string{r.Group}})
		if err != nil {
			return nil, err
		}
		return nil, reply.Errors[r.Group]
	}
	return nil, fmt.Errorf("no operation %q", r.Op)
}
